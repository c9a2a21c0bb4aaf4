"""The parts of the attack on a card: what each move costs, and which moves a row makes."""
