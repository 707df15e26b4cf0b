"""Decoding, detection, alignment and features: bytes in, arrays out."""
