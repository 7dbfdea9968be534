"""What all views share: choosing cells, measuring them, arranging them, and writing figures."""
