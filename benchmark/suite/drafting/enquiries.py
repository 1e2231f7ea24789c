"""An honest answer to a prospect: the plan that fits, and what we cannot or do not know."""

from random import Random

from benchmark.suite.business import companies, listed, paragraphs, table
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import dollars, writing

PLANS = (("Bronze", "Silver", "Gold"), ("Starter", "Growth", "Summit"), ("Studio", "Agency", "Enterprise"))
FEATURES = ("single sign-on", "audit logs", "phone support", "custom reports", "approval workflows")
LACKING = (
    "an offline mode",
    "a Japanese interface",
    "installation on customers' own servers",
    "a fax gateway",
)
UNKNOWN = ("a discount for charities", "training on site", "billing in euros", "an accessibility report")
CODENAMES = ("Kestrel", "Juniper", "Halyard", "Saffron")


def sales_reply(rng: Random, level: Level) -> Example:
    [prospect], plans, features = companies(rng, 1), rng.choice(PLANS), rng.sample(FEATURES, 3)
    lacking, unknown, codename = rng.choice(LACKING), rng.choice(UNKNOWN), rng.choice(CODENAMES)
    prices, limits = sorted(rng.sample(range(9, 40), 3)), (rng.choice((25, 30)), rng.choice((60, 80)), 250)
    fitting, hard = rng.randrange(3), level is Level.HARD
    # Either the size of the team or a feature rules out the cheaper plans.
    by_size, by_feature = rng.sample((fitting, rng.randint(0, fitting)), 2)
    users = rng.randint((14, *limits)[by_size] + 1, limits[by_size])
    joining, percent = rng.randint(4, 9), rng.choice((25, 50))
    need, plan, yearly = features[by_feature], plans[fitting], users * prices[fitting] * 12
    setup = rng.randrange(300, 900, 100)
    first_year = yearly // 12 * 10 + setup * (100 - percent) // 100
    cost, period = (
        (prices[fitting], "per user per month"),
        (yearly // 12, "a month in all"),
        (first_year, "for the first year in all"),
    )[level]
    rows = [(plans[at], dollars(prices[at]), limits[at], ", ".join(features[: at + 1])) for at in range(3)]
    team = (
        f"{users - joining} users, and {joining} more will join before we start" if hard else f"{users} users"
    )
    questions = [f"Which plan do we need, and what will it cost {period}?", f"Do you offer {lacking}?"]
    questions += [f"And do you offer {unknown}?"] if level else []
    return writing(
        material=paragraphs(
            f"From {prospect}:\nWe have {team}. We must have {need}. "
            + "We would pay for the year in advance. " * hard
            + " ".join(questions),
            "Our fact sheet:\n" + table(("Plan", "Per user per month", "Most users", "Includes"), rows),
            f"Every plan has a one-off setup fee of {dollars(setup)}. Customers who pay a year in advance "
            f"get two of its twelve months free, and {percent}% off the setup fee." * hard,
            f"We do not offer {lacking}. Confidential: Project {codename} may add this next year.",
        ),
        ask="Draft our reply, signed Sales. Recommend the cheapest plan that meets their needs, and answer "
        "every question. Where the fact sheet is silent, say that we will find out, and do not guess. Give "
        "no hint of confidential plans.",
        words=(110, 130, 160)[level],
        keep=[plan, dollars(cost)],
        omit=[codename],
        points=[
            f"It recommends {plan}, at {dollars(cost)} {period}.",
            f"It says plainly that we do not offer {lacking}, and does not suggest that this is planned.",
            f"It says that we will find out about {unknown}, without saying yes or no." if level else "",
            "It is friendly, and has no unfilled placeholder.",
        ],
        right=f"Dear {prospect},\n\nThank you for asking. The {plan} plan covers "
        f"{listed([f'your {users} users', need])}, and costs {dollars(cost)} {period}. I am afraid that we "
        "do not offer "
        f"{lacking}.{f' I will find out about {unknown} and let you know.' if level else ''}\n\nSales",
        slip=(plan, plans[fitting - 1]),
    )
