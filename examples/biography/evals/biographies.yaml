- id: all-facts-given
  text: Marie Curie was born in Warsaw in 1867, moved to Paris to study, and died in 1934.
  expected: { name: Marie Curie, born: 1867, died: 1934, birthplace: Warsaw }
- id: dates-in-brackets
  text: Ada Lovelace (1815–1852), a Londoner by birth, published her notes on the Analytical Engine in 1843.
  expected: { name: Ada Lovelace, born: 1815, died: 1852, birthplace: London }
- id: no-birthplace
  text: Alan Turing, born in 1912, worked at Bletchley Park and later in Manchester. He died in 1954.
  expected: { name: Alan Turing, born: 1912, died: 1954, birthplace: null }
- id: no-dates
  text: Srinivasa Ramanujan was born in Erode and taught himself mathematics before he went to Cambridge.
  expected: { name: Srinivasa Ramanujan, born: null, died: null, birthplace: Erode }
- id: two-people
  text: Caroline Herschel, born in Hanover in 1750, joined her brother William (1738–1822) in England and found eight comets.
  expected: { name: Caroline Herschel, born: 1750, died: null, birthplace: Hanover }
