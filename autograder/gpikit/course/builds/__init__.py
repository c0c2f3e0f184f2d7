"""What each build froze and handed out, which is what grading goes by."""
