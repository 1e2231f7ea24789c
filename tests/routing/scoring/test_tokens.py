import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing.scoring.tokens import MOST_OVERSHOOT, text_tokens

# Each text with its o200k_base count.
SAMPLES = {
    "english": (
        "The night train was late again, so we bought coffee and talked about what we'd do when we arrived.",
        21,
    ),
    "german": (
        "Der Nachtzug hatte wieder Verspätung, also kauften wir Kaffee und sprachen über unsere Pläne.",
        23,
    ),
    "french": (
        "Le train de nuit était encore en retard, alors nous avons pris un café en parlant de nos projets.",
        21,
    ),
    "polish": ("Nocny pociąg znowu się spóźnił, więc kupiliśmy kawę i rozmawialiśmy o naszych planach.", 34),
    "finnish": ("Yöjuna oli taas myöhässä, joten ostimme kahvia ja juttelimme huomisen suunnitelmista.", 26),
    "vietnamese": ("Chuyến tàu đêm lại đến muộn, nên chúng tôi mua cà phê và nói về kế hoạch ngày mai.", 26),
    "russian": ("Ночной поезд снова опоздал, поэтому мы купили кофе и обсудили планы на завтра.", 21),
    "greek": ("Το νυχτερινό τρένο άργησε πάλι, οπότε πήραμε καφέ και μιλήσαμε για τα σχέδιά μας.", 35),
    "arabic": ("تأخر قطار الليل مرة أخرى، فاشترينا القهوة وتحدثنا عن خططنا ليوم غد.", 27),
    "hebrew": ("רכבת הלילה שוב איחרה, אז קנינו קפה ודיברנו על התוכניות שלנו למחר.", 28),
    "hindi": ("रात की ट्रेन फिर देर से आई, इसलिए हमने कॉफ़ी खरीदी और कल की योजना पर बात की।", 24),
    "tamil": ("இரவு ரயில் மீண்டும் தாமதமாக வந்தது, அதனால் நாங்கள் காபி வாங்கினோம்.", 27),
    "odia": ("ରାତି ଟ୍ରେନ ପୁଣି ଡେରିରେ ଆସିଲା, ତେଣୁ ଆମେ କଫି କିଣିଲୁ।", 48),
    "thai": ("รถไฟกลางคืนมาช้าอีกแล้ว เราจึงซื้อกาแฟและคุยกันเรื่องแผนของวันพรุ่งนี้", 28),
    "lao": ("ລົດໄຟມາຊ້າອີກແລ້ວ ພວກເຮົາຈຶ່ງຊື້ກາເຟ", 67),
    "chinese": ("夜班火车又晚点了，于是我们买了咖啡，聊了聊明天到达以后的计划。", 28),
    "japanese": ("夜行列車がまた遅れたので、コーヒーを買って明日の予定について話しました。", 26),
    "korean": ("야간 열차가 또 늦어서 우리는 커피를 사고 내일 계획에 대해 이야기했습니다.", 22),
    "emoji": ("We made it 🎉🎉 🚂☕🌙 see you soon 👋😊❤️", 20),
    "python": (
        "def late(trains):\n    return [t.name for t in trains if t.delay > 5 and not t.cancelled]\n",
        26,
    ),
    "schema": (
        '{"name":"find_train","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}',
        21,
    ),
    "csv": (
        "day,train,delay,fare\n2024-03-01,417,12,89.50\n2024-03-02,417,0,104.25\n2024-03-03,9,47,61.00\n",
        53,
    ),
    "uuid": (
        "Booking 7f3c9a1e-52bd-4e08-a6d1-c94b07e2f835 replaces 0b8e44d2-91fa-47c3-8d5e-3a6f1c20be79.",
        61,
    ),
    "hex": ("9c1f4be07a3d58e2b6f0c47d19a85e3302fb7c6d4e91a0b85d27f3c6e8140ab9", 49),
    "base64": ("q7Zk2VxN0pLw+Rj8TfYb3mHc/9sAeU1oGdKi5XnWvB4yQzJt6MrEhP0aClSgDu==", 56),
}


def test_empty_text_is_free() -> None:
    assert text_tokens("") == 0


@pytest.mark.parametrize("kind", SAMPLES)
def test_estimate_is_near_the_real_count(kind: str) -> None:
    text, real = SAMPLES[kind]
    assert 0.85 <= text_tokens(text) / real <= 1.45 < MOST_OVERSHOOT


def test_estimates_err_high_overall() -> None:
    ratios = [text_tokens(text) / real for text, real in SAMPLES.values()]
    assert 1.0 < sum(ratios) / len(ratios) < 1.2


@pytest.mark.parametrize(
    ("character", "real"),
    [(" ", 17), ("\n", 125), ("\t", 125), ("-", 31), ("a", 250), ("z", 1000), ("7", 667)],
)
def test_long_run_is_never_underestimated(character: str, real: int) -> None:
    assert real <= text_tokens(character * 2000) <= 4.1 * real


@pytest.mark.parametrize("stretch", [1, 2, 3, 7, 16, 30, 31, 64, 375, 1000, 50_000])
def test_sampling_sees_both_of_two_alternating_scripts(stretch: int) -> None:
    english, chinese = ((SAMPLES[kind][0] * 2000)[:stretch] for kind in ("english", "chinese"))
    text = (english + chinese) * (50_000 // stretch)
    read_whole = sum(text_tokens(text[i : i + 2000]) for i in range(0, len(text), 2000))
    assert text_tokens(text) == pytest.approx(read_whole, rel=0.1)


def test_lone_surrogates_are_counted() -> None:
    # JSON can carry them, though UTF-8 cannot.
    assert text_tokens("\ud83d" * 10 + SAMPLES["lao"][0]) > text_tokens(SAMPLES["lao"][0])


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1), st.sampled_from([1, 100, 3072, 3073, 10_000]))
def test_any_text_costs_something_and_at_most_five_tokens_a_character(text: str, repeats: int) -> None:
    assert 1 <= text_tokens(text * repeats) <= 5 * len(text) * repeats


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=200), st.text(max_size=200))
def test_adding_to_a_short_text_never_makes_it_cheaper(text: str, more: str) -> None:
    assert text_tokens(text + more) >= text_tokens(text)
