"""Running feeds on their schedules."""
