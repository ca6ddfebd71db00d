"""The dense suite: approximate search among long vectors."""
