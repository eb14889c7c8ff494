"""Texture and outline features of one region of one slice."""
