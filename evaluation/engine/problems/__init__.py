"""The users of the solver: pairs of classes with their vote, and regression."""
