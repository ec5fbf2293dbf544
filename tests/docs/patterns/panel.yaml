format: 1
key: panel
start: ask
steps:
  ask: {next: vote}
  vote:
    for_each: [chair, b, c]
    outcomes: [vote, close]
    until: len(vote) >= 2 or any(r.item == "chair" and r.outcome == "close" for r in vote)
    next: result
  result: {outcomes: [done]}
scenarios:
  - name: 27. The chair closes the step
    moves:
      - start: {}
      - {answer: vote, item: chair, outcome: close}
      - expect: {parked: [result], withdrawn: [vote, vote]}
  - name: 35. Two of three are enough
    moves:
      - start: {}
      - {answer: vote, item: b, outcome: vote}
      - {answer: vote, item: c, outcome: vote}
      - expect: {parked: [result], withdrawn: [vote]}
  - name: 36. An added instance counts towards the condition
    moves:
      - start: {}
      - {add: vote, item: d}
      - {answer: vote, item: d, outcome: vote}
      - {answer: vote, item: b, outcome: vote}
      - expect: {parked: [result], withdrawn: [vote, vote]}
