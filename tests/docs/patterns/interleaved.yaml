format: 1
key: interleaved
start: ask
steps:
  ask: {next: pick}
  pick:
    outcomes: [a, b, c]
    rules:
      - {check: 'not (a if pick.outcome == "a" else b if pick.outcome == "b" else c).outcome', message: That is done.}
      - {check: pick.outcome != "c" or a.outcome, message: A comes before C.}  # leave this out for 40
    next: [{to: a, when: pick.outcome == "a"}, {to: b, when: pick.outcome == "b"}, {to: c, else: true}]
  a: {outcomes: [done], next: more}
  b: {outcomes: [done], next: more}
  c: {outcomes: [done], next: more}
  more: {next: [{to: end, when: a.outcome and b.outcome and c.outcome}, {to: pick, else: true}]}
  end: {}
scenarios:
  - name: 17, 40. Each task runs once, and never beside another
    moves:
      - start: {}
      - {answer: pick, outcome: b}
      - expect: {parked: [b]}
      - answer: b
      - {answer: pick, outcome: a}
      - answer: a
      - {answer: pick, outcome: c}
      - answer: c
      - expect: {state: completed, visits: {a: 1, b: 1, c: 1}}
