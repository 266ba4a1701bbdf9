- id: one-year
  text: >-
    The town library opened in 1908 in two rooms above the corn exchange. It began with 900 donated books, and lent
    each of them an average of four times in its first twelve months.
  year: 1908
- id: several-years
  text: >-
    Plans for the harbour bridge were drawn in 1951 and shelved twice. Work began in 1963, and the bridge finally opened
    to traffic in 1967, which ended the ferry service.
  year: 1967
- id: numbers-like-years
  text: >-
    A flood in 2003 destroyed the mill. The water stood 1850 millimetres deep on the ground floor, and all 2010 sacks
    in store were lost.
  year: 2003
- id: correction-in-the-text
  text: >-
    The observatory is often said to date from 1890, but its own ledgers show that it was founded in 1894, when the
    first telescope was paid for.
  year: 1894
