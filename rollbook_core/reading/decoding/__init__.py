"""Text from bytes as people save them: any common encoding in, clean NFC text out."""

from rollbook_core.reading.decoding.text import UnreadableFile, clean, decode, detect_encoding, open_text, read_lines

__all__ = ["UnreadableFile", "clean", "decode", "detect_encoding", "open_text", "read_lines"]
