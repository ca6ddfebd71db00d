"""The sets suite: near-duplicates among texts."""
