"""SAM 2.1 on a crop: its networks, its memory, selection by clicks, and the step of eco-sam."""
