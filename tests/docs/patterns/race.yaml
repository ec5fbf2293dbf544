format: 1
key: race
start: ask
steps:
  ask: {next: [paid, expired, amend]}
  paid: {signal: payment, next: {to: ship, withdraw: [expired, amend]}}
  expired: {wait: 2w, next: {to: closed, withdraw: [paid, amend]}}
  amend: {outcomes: [done]}
  ship: {outcomes: [done]}
  closed: {}
scenarios:
  - name: 16. Whichever comes first decides
    moves:
      - start: {}
      - wait: 2w
      - expect: {state: completed, withdrawn: [paid, amend]}
  - name: 18. The order can be amended only while it is unpaid
    moves:
      - start: {}
      - expect: {parked: [paid, expired, amend]}
      - signal: payment
      - expect: {parked: [ship]}
