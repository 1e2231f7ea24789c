"""How often a change is flagged, and how often a steady model is. See docs/trends.md."""

import sys

from tests.support.drift import caught, false_alarms, unlike

TRIALS = 10_000


def main():
    few = TRIALS // 5
    power, alarms = caught(TRIALS)["worse"], false_alarms(TRIALS)
    year = false_alarms(few, runs=12)
    rows = {
        "15 points worse, after one run": power,
        "15 points worse, after four runs": caught(few, before=4)["worse"],
        "15 points worse, tasks of uneven difficulty": caught(few, kind_of_tasks=unlike)["worse"],
        "15 points worse, on 50 tasks": caught(few, tasks=50)["worse"],
        "10 points worse": caught(few, drop=0.1)["worse"],
        "5 points worse": caught(few, drop=0.05)["worse"],
        "Twice the latency": caught(few, drop=0, pace=2)["slower"],
        "1.5 times the latency": caught(few, drop=0, pace=1.5)["slower"],
        "Steady, second run": alarms,
        "Steady, each of twelve runs": year,
        "Steady at 50%, each of twelve runs": false_alarms(few, runs=12, quality=0.5),
        "Steady, tasks of uneven difficulty": false_alarms(few, kind_of_tasks=unlike),
    }
    for name, share in rows.items():
        print(f"| {name} | {share:.1%} |")
    return 0 if power >= 0.9 and max(alarms, year) <= 0.05 else 1


if __name__ == "__main__":
    sys.exit(main())
