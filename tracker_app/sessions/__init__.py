"""All that the window shows, with no Qt in it. Workers replace values whole, and widgets poll them."""
