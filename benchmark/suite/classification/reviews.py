"""Reviews of conference venues, with irony, understatement, and remarks about other places."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, companies, paragraphs, shuffled
from benchmark.suite.classification.labels import label_each, one_label
from benchmark.suite.example import Example, Level

LABELS = ("positive", "negative", "absent")


class Remarks(NamedTuple):
    """Each begins with a plain remark, and goes on to oblique ones."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]
    absent: tuple[str, ...]


ASPECTS = {
    "food": Remarks(
        (
            "The lunch was delicious.",
            "I had been warned about the lunch, and ended up going back for thirds.",
            "My only complaint about the pastries is that I could not stop eating them.",
            "Nobody had a bad word to say about dinner, and this is a fussy crowd.",
        ),
        (
            "The lunch was cold and tasteless.",
            "The sandwiches would have made excellent doorstops.",
            "Others rave about the buffet; after one mouthful I could not see why.",
            "Lunch did wonders for the takings of the burger van outside.",
        ),
        (
            "At a hotel we used last year, the soup was inedible.",
            "The restaurant we went on to across town was superb.",
        ),
    ),
    "staff": Remarks(
        (
            "The staff were friendly and helpful.",
            "I kept trying to catch the stewards out, and never managed it.",
            "Nothing was too much trouble for the people on the desk.",
            "I have seldom had so little chasing to do: their coordinator was always a step ahead.",
        ),
        (
            "The staff were rude to our guests.",
            "Full marks to the receptionist, who managed to ignore us for a whole half hour.",
            "Asking the stewards for help felt like interrupting their holiday.",
            "I would love to call their coordinator attentive, but I was brought up not to lie.",
        ),
        ("Our taxi driver could not have been ruder.", "My own team worked wonders, as they always do."),
    ),
    "price": Remarks(
        (
            "The price was very reasonable.",
            "When the bill came, I happily assumed they had left something off. They had not.",
            "I braced myself for the invoice and need not have.",
            "It is not often that our finance team smiles at a hire charge, but they did at this one.",
        ),
        (
            "It was far too expensive.",
            "For what they charged, I assume we now own the building.",
            "How generous of them not to put the air on the bill, as they did everything else.",
            "A bargain, provided that your budget belongs to somebody you dislike.",
        ),
        ("Another venue overcharged us shamelessly in the spring.", "Our flights were a bargain."),
    ),
    "equipment": Remarks(
        (
            "The projector and microphones worked perfectly.",
            "For once, not one speaker had to fight the projector.",
            "I brought spare microphones, expecting the worst, and never had to unpack them.",
            "I cannot fault the screens or the sound, much as I enjoy finding fault.",
        ),
        (
            "The projector kept breaking down.",
            "The microphones worked beautifully, except when someone spoke into them.",
            "Thanks to their projector, our speakers got to practise describing slides from memory.",
            "The sound system belongs in a museum, and I hope it gets there soon.",
        ),
        (
            "My own laptop died that morning, through nobody's fault but mine.",
            "Our office has far too few screens.",
        ),
    ),
    "cleanliness": Remarks(
        (
            "Every room was spotless.",
            "I ran a finger along the top of a door and was almost sorry to find nothing.",
            "You would never guess from the gleaming floors that a wedding had left hours before.",
            "Not a smear or a crumb anywhere, and I did look.",
        ),
        (
            "The rooms were dirty.",
            "It was thoughtful of them to leave us the last group's crumbs.",
            "We could have written the agenda in the dust on the tables.",
            "The website says immaculate. My shoes, which stuck to the floor, disagree.",
        ),
        ("The train we came on was filthy.", "A rival venue that I toured in May was immaculate."),
    ),
}


def review_aspects(rng: Random, level: Level) -> Example:
    aspects = rng.sample(list(ASPECTS), (2, 4, 5)[level])
    answers = {aspect: rng.choice(LABELS) for aspect in aspects}
    # A review says something, whatever it is asked about.
    answers[aspects[-1]] = rng.choice(LABELS[:2])
    wordings = (slice(1), slice(None), slice(1, None))[level]
    remarks = []
    for aspect, label in answers.items():
        bank = ASPECTS[aspect]
        if label != "absent":
            remarks.append(rng.choice(getattr(bank, label)[wordings]))
        if level is Level.HARD and (label == "absent" or rng.random() < 0.4):
            remarks.append(rng.choice(bank.absent))
    retraction = ""
    if level is Level.HARD and rng.random() < 0.5:
        answers[aspects[-1]] = "absent"
        retraction = (
            f"Edit: I mixed up my notes. My verdict on the {aspects[-1]} was meant for another venue."
        )
    event = rng.choice(("sales conference", "training day", "annual meeting", "product launch"))
    material = paragraphs(
        f"Review of a conference centre in {rng.choice(CITIES)}, by {companies(rng, 1)[0]}",
        " ".join([f"We held our {event} here.", *shuffled(rng, remarks)]),
        retraction,
    )
    rule = "Use absent where the review gives no opinion of it at this venue."
    if level is Level.EASY:
        question = f"What is the reviewer's opinion of the {aspects[0]}? {rule}"
        return one_label(level, material, question, LABELS, answers[aspects[0]])
    question = f"Label the reviewer's opinion of each aspect of the venue. {rule}"
    return label_each(material, question, LABELS, {each: answers.get(each, "absent") for each in ASPECTS})
