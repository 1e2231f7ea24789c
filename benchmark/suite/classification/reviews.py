"""Reviews of conference venues, with irony, understatement, and remarks about other places."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, TEAMS, companies, paragraphs, shuffled
from benchmark.suite.classification.labels import defined, label_each, one_label
from benchmark.suite.example import Example, Level

LABELS = ("positive", "negative", "absent")
VERDICTS = {
    "positive": "more reviewers praise it than criticise it",
    "negative": "more reviewers criticise it than praise it",
    "mixed": "as many praise it as criticise it, and at least one does",
    "absent": "no reviewer gives an opinion of it at this venue",
}
# The opinions of three reviewers that add up to each verdict.
PANELS = {
    "positive": (("positive", "positive", "negative"), ("positive", "absent", "absent")),
    "negative": (("negative", "negative", "positive"), ("negative", "absent", "absent")),
    "mixed": (("positive", "negative", "absent"),),
    "absent": (("absent", "absent", "absent"),),
}
EVENTS = ("sales conference", "training day", "annual meeting", "product launch")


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
            "The venue was far too expensive.",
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
            "The carpet offered a full history of the last group's visit, in crumbs and stains.",
            "We could have written the agenda in the dust on the tables.",
            "The website says immaculate. My shoes, which stuck to the floor, disagree.",
        ),
        ("The train we came on was filthy.", "A rival venue that I toured in May was immaculate."),
    ),
}


def panel(rng: Random) -> Example:
    """Three reviews of one venue, of which one takes a remark back."""
    verdicts = {aspect: rng.choice(list(VERDICTS)) for aspect in ASPECTS}
    teams = rng.sample(TEAMS, 3)
    remarks: dict[str, list[str]] = {team: [] for team in teams}
    silences = []
    unused = {
        aspect: {label: shuffled(rng, getattr(bank, label)[1:]) for label in LABELS[:2]}
        for aspect, bank in ASPECTS.items()
    }
    # There is always a silence for the retracted remark to fill.
    verdicts[rng.choice(list(ASPECTS))] = rng.choice(("mixed", "absent"))
    for aspect, verdict in verdicts.items():
        for team, opinion in zip(teams, shuffled(rng, rng.choice(PANELS[verdict])), strict=True):
            if opinion == "absent":
                silences.append((team, aspect))
            else:
                remarks[team].append(unused[aspect][opinion].pop())
    mistaken, retracted = rng.choice(silences)
    remarks[mistaken].append(unused[retracted][rng.choice(LABELS[:2])].pop())
    asides = rng.sample([aspect for aspect in ASPECTS if aspect != retracted], len(teams))
    reviews = []
    for team, aside, event in zip(teams, asides, rng.sample(EVENTS, len(teams)), strict=True):
        # An aside comes last, or the remark after it could be about the other place too.
        sentences = [*shuffled(rng, remarks[team]), rng.choice(ASPECTS[aside].absent)]
        reviews.append(f"{team}: We held our {event} here. {' '.join(sentences)}")
    material = paragraphs(
        f"Reviews of a conference centre in {rng.choice(CITIES)}, by three teams at {companies(rng, 1)[0]}",
        *reviews,
        f"{mistaken}, later: We mixed up our notes. Our verdict on the {retracted} was of another venue.",
    )
    question = f"Give the overall verdict on each aspect of the venue.\n{defined(VERDICTS)}"
    return label_each(material, question, VERDICTS, verdicts)


def review_aspects(rng: Random, level: Level) -> Example:
    if level is Level.HARD:
        return panel(rng)
    aspects = rng.sample(list(ASPECTS), (2, 4)[level])
    answers = {aspect: rng.choice(LABELS) for aspect in aspects}
    # A review says something, whatever it is asked about.
    answers[aspects[-1]] = rng.choice(LABELS[:2])
    remarks = [
        rng.choice(getattr(ASPECTS[aspect], label)[: None if level else 1])
        for aspect, label in answers.items()
        if label != "absent"
    ]
    material = paragraphs(
        f"Review of a conference centre in {rng.choice(CITIES)}, by {companies(rng, 1)[0]}",
        " ".join([f"We held our {rng.choice(EVENTS)} here.", *shuffled(rng, remarks)]),
    )
    rule = "Use absent where the review gives no opinion of it at this venue."
    if level is Level.EASY:
        question = f"What is the reviewer's opinion of the {aspects[0]}? {rule}"
        return one_label(level, material, question, LABELS, answers[aspects[0]])
    question = f"Label the reviewer's opinion of each aspect of the venue. {rule}"
    return label_each(material, question, LABELS, {each: answers.get(each, "absent") for each in ASPECTS})
