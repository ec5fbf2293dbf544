format: 1
key: early
start: ask
steps:
  ask: {next: [a, b, c]}
  a: {outcomes: [done], next: [one, two]}
  b: {outcomes: [done], next: [one, two]}
  c: {outcomes: [done], next: [one, two]}
  one: {join: first, late: keep}
  two: {join: 2, late: keep}
scenarios:
  - name: 9, 30, 34. Each join fires once, and the late branches run on
    moves:
      - start: {}
      - answer: b
      - expect: {parked: [a, c], visits: {one: 1, two: 0}}
      - answer: c
      - expect: {parked: [a], visits: {one: 1, two: 1}}
      - answer: a
      - expect: {state: completed, visits: {one: 1, two: 1}}
