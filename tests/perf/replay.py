"""The replay trial: on models of known truth, how often is each verdict given?

python -m tests.perf.replay [--replays 5000]

The recorded model passes 85% of steps. A replay has 300 conversations and a margin of 9 points.
It exits non-zero if a model that is 10 points worse is safe in over 5% of replays, or if, with exact checks,
an equal one is safe in under 80%.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor

from tests.support import replay_trial as trial

WORSE, AT_THE_MARGIN, EQUAL = 0.75, 0.76, 0.85
MOST_WRONGLY_SAFE, LEAST_RIGHTLY_SAFE = 0.05, 0.8
WORLDS = (trial.independent, trial.multi_step, trial.all_or_nothing, trial.same_mistakes)
JUDGES = (trial.flawless, trial.careless, trial.lenient, trial.sees_only_ties)
ROUNDS = (20, 40, 80, 160)


def exact_row(world, replays):
    worse, edge, equal = (
        trial.verdicts(replays, trial.exact, world, each) for each in (WORSE, AT_THE_MARGIN, EQUAL)
    )
    shares = [worse["safe"], edge["safe"], equal["safe"], worse["worse"], equal["worse"]]
    met = worse["safe"] <= MOST_WRONGLY_SAFE and equal["safe"] >= LEAST_RIGHTLY_SAFE
    return world.__name__, shares, met


def judged_row(judge, world, replays):
    def safe(candidate, checks):
        return trial.verdicts(replays, trial.judged, world, candidate, judge, checks)["safe"]

    believed = trial.verdicts(replays, trial.believed, world, WORSE, judge)["safe"]
    shares = [believed, safe(WORSE, ROUNDS[-1]), *(safe(EQUAL, checks) for checks in ROUNDS)]
    return f"{judge.__name__}, {world.__name__}", shares, shares[1] <= MOST_WRONGLY_SAFE


def show(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        name, shares, met = row.result()
        cells = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {name.replace('_', ' ')} | {cells} |{'' if met else ' MISSED'}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--replays", type=int, default=5000, help="for each cell; a fifth as many with a judge"
    )
    replays = parser.parse_args().replays
    with ProcessPoolExecutor() as workers:
        exact = [workers.submit(exact_row, world, replays) for world in WORLDS]
        cases = [*((judge, trial.independent) for judge in JUDGES), (trial.lenient, trial.multi_step)]
        judged = [workers.submit(judged_row, *case, replays // 5) for case in cases]
        show(["Errors", "Safe, −10", "Safe, −9", "Safe, equal", "Worse, −10", "Worse, equal"], exact)
        rounds = [f"Safe, equal, {checks} checked" for checks in ROUNDS]
        show(["Judge", "Safe, −10, if believed", "Safe, −10", *rounds], judged)
    sys.exit(not all(row.result()[2] for row in exact + judged))


if __name__ == "__main__":
    main()
