"""The sidebar's forms: targets, tracker and measurement."""
