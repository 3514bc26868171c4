"""Sends steps to workers on Temporal, and performs them there. A local run imports none of this."""
