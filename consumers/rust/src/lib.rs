//! A message consumer with selectable behaviour, right and wrong.
