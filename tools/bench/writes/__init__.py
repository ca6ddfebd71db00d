"""The writes suite: the speed of live writes, and what many of them do to searches."""
