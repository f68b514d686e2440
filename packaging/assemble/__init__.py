"""Packs the release binaries that scripts/package has built. Each module makes one kind of package."""
