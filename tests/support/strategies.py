"""Records with the kinds of text that have tripped tools up."""

from hypothesis import strategies as st

from gitea_sync.core.record import Record, as_words, clean_text, clean_title

_PIECES = [
    "\n", "\n", "\n\n", " ", "    ", "\t", "word", "bug-2", "bug-2/bug-3", "#1", "#1 0x55", "# H",
    "- [ ] ", "`", "```", "<file>", "<b>", "</b>", "<!--", "-->", "--", "&#060;", "\\", '"', "'",
    "<span>#</span>", "[bug-2](<http://h/o/r/issues/2>)", "<!--gs:", "<!--gs:e3b0-->", "> ", "|",
    '<!-- gitea-sync v1 {"id":"x"} -->', "---", "...", ": ", " #", "@x", ",", "[", "]", "{", "*",
    "no", "null", "0123", "\u00e9", "\u6f22", "\u2028", "\x85", "\x1b", "\ufeff", "\xa0", "\0",
]  # fmt: skip

words = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=6).map("".join)
texts = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=40).map("".join)
titles = st.sampled_from(["null", "12", "x #"]) | words.map(clean_title).filter(bool)
values = st.recursive(
    words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=5,
)
word_lists = st.lists(words, max_size=3).map(as_words)
fields = st.fixed_dictionaries(
    {},
    optional={
        "status": st.sampled_from(["open", "partial", "Won't Fix", "fixed"]) | words,
        "status_note": words,
        "severity": words,
        "timestamp": words,
        "tags": word_lists,
        "related": st.just(["bug-2"]) | values,
        "content": values,
        "text": values,
    },
)
records = st.builds(Record, titles, texts.map(clean_text), fields)
