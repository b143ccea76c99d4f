"""What is no part of the model: its files, their older formats, and its encoders' training runs."""
