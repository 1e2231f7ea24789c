"""What recorded attempts add up to: tallies, reviewed grades, scores and league tables."""
