"""What is learnt about a user's function before it is swept: its scale, optimum and basin."""
