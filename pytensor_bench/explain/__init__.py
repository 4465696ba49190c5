"""Why a series differs between two revisions."""
