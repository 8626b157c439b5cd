"""A user's --where: checking it, and finding the works that it chooses."""
