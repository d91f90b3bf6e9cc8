"""The local state. All SQL stands here, behind typed accessors."""
