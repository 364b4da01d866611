"""The least and the greatest value of an answer, when each row may lie anywhere in a set."""
