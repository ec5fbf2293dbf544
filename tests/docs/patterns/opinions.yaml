format: 1
key: opinions
start: ask
steps:
  ask:
    form: [{name: needs, type: choices, options: [roads, fire]}]
    next: [police, {to: roads, when: '"roads" in ask.needs'}, {to: fire, when: '"fire" in ask.needs'}]
  police: {outcomes: [done], next: decide}
  roads: {outcomes: [done], next: decide}
  fire:
    outcomes: [done, again, leave]
    next:
      - {to: decide, when: fire.outcome == "done"}
      - {to: inspect, when: fire.outcome == "again"}
      - {to: left, else: true, withdraw: false}
  inspect: {outcomes: [done], next: fire}
  left: {}
  decide: {join: all, outcomes: [done]}
scenarios:
  - name: 2, 3, 6, 7. The join waits for the branches taken, and no other
    moves:
      - start: {needs: [roads]}
      - answer: police
      - expect: {parked: [roads], waiting: [decide]}
      - answer: roads
      - expect: {parked: [decide]}
  - name: 37, 38. It waits while a branch loops, and stops when that branch leaves
    moves:
      - start: {needs: [fire]}
      - answer: police
      - {answer: fire, outcome: again}
      - answer: inspect
      - expect: {waiting: [decide]}
      - {answer: fire, outcome: leave}
      - expect: {parked: [decide]}
