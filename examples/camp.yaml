# A summer camp: limited places with a waiting list, a fee that follows the family's income, and a refund on withdrawal.
# It needs the tables "weeks" and "bands" (docs/tables.md), and the payment provider "town" (docs/optional-parts.md).
format: 1
key: camp
title: {en: Summer camp, fr: Centre de loisirs d’été}
description:
  en: Enrol your children for one week or more. You pay once they all have a place.
  fr: Inscrivez vos enfants pour une ou plusieurs semaines. Vous payez quand ils ont tous une place.
start: request
applicant: request.email
subject: "{{ request.parent }}"
withdrawable: true
on_cancel: refund
# Next year’s form starts from this year’s: the family and its children are copied, and the weeks are chosen afresh.
reuse: true

tables:
  weeks:
    label: {en: Weeks, fr: Semaines}
    columns:
      size: {type: integer, label: {en: Size, fr: Effectif}}
      first_day: {type: date, label: {en: First day, fr: Premier jour}}
    sample:
      - {key: forest, label_en: Forest week, label_fr: Semaine forêt, size: 4, first_day: 2027-07-05}
      - {key: circus, label_en: Circus week, label_fr: Semaine cirque, size: 12, first_day: 2027-07-12}
      - {key: water, label_en: Water week, label_fr: Semaine nautique, size: 12, first_day: 2027-07-19}
  # The fee is for one child and one week. The last band has no ceiling.
  bands:
    label: {en: Bands, fr: Tranches}
    columns:
      ceiling: {type: integer, label: {en: Ceiling, fr: Plafond}}
      fee: {type: money, label: {en: Fee, fr: Tarif}}
    sample:
      - {key: a, ceiling: 600, fee: 32.50}
      - {key: b, ceiling: 1200, fee: 58.00}
      - {key: c, fee: 85.00}

steps:
  request:
    title: {en: Enrolment, fr: Inscription}
    form:
      - {name: parent, autocomplete: name, label: {en: Parent’s full name, fr: Prénom et nom du parent}}
      - {name: email, type: email, label: {en: Email address, fr: Adresse électronique}}
      - name: income
        type: integer
        min: 0
        required: false
        reuse: false  # it changes each year
        label: {en: Family quotient, fr: Quotient familial}
        hint:
          en: It is on your family allowance statement. Without it, the highest fee applies.
          fr: Il figure sur votre attestation de la CAF. Sans lui, le tarif le plus élevé s’applique.
      - name: stays
        type: group
        max: 12
        label: {en: Children and weeks, fr: Enfants et semaines}
        hint:
          en: Add one stay for each child and each week.
          fr: Ajoutez un séjour par enfant et par semaine.
        row_label: {en: Stay, fr: Séjour}
        fields:
          - {name: child, label: {en: Child’s first name, fr: Prénom de l’enfant}}
          - name: week
            type: lookup
            table: weeks
            where: option.first_day > today()
            show: [first_day]
            places: size
            when_full: wait
            label: {en: Week, fr: Semaine}
      - name: fee
        type: computed
        currency: EUR
        value: min([band.fee for band in tables.bands if band.ceiling == null or request.income <= band.ceiling])
        label: {en: Fee for one stay, fr: Tarif d’un séjour}
      - name: total
        type: computed
        currency: EUR
        value: request.fee * len(request.stays)
        label: {en: Total, fr: Total}
    rules:
      - check: >-
          all(sum(a.child == b.child and a.week.key == b.week.key for b in request.stays) == 1 for a in request.stays)
        field: stays
        message:
          en: A child is enrolled twice for the same week.
          fr: Un enfant est inscrit deux fois à la même semaine.
    next: seated

  seated:
    title: {en: Waiting list, fr: Liste d’attente}
    place: request.stays.week
    waiting:
      en: We will write as soon as all your children have a place. There is nothing to pay until then.
      fr: Nous vous écrirons dès que tous vos enfants auront une place. Vous n’avez rien à payer d’ici là.
    timeouts: [{at: &first_day "min(stay.week.first_day for stay in request.stays)", do: resume}]
    next:
      - {to: pay, when: seated.outcome == "held"}
      - {to: no_place, else: true}

  pay:
    title: {en: Payment, fr: Paiement}
    status: {en: Places kept until you pay, fr: Places réservées en attendant votre paiement}
    payment: town
    amount: request.total
    timeouts:
      - {after: 4d, do: remind}
      - {after: 7d, do: resume}
    next:
      - {to: ticket, when: pay.outcome == "paid"}
      - {to: unpaid, else: true}

  ticket:
    title: {en: Enrolment number, fr: Numéro d’inscription}
    number: camp
    restart: yearly
    format: "{year}-{number}"
    digits: 3
    next: enrolled

  # The case stays open until the camp begins, because a completed case cannot be withdrawn.
  enrolled:
    title: {en: Enrolled, fr: Inscription confirmée}
    status: {en: "Enrolled, number {{ ticket.value }}", fr: "Inscription nº {{ ticket.value }} confirmée"}
    ending:
      result: granted
      mail:
        body:
          en: |
            Your children are enrolled, under number {{ ticket.value }}. The link below lists their weeks.

            Until the first week begins, you can withdraw there and be refunded in full.
          fr: |
            Vos enfants sont inscrits, sous le numéro {{ ticket.value }}. Le lien ci-dessous rappelle leurs semaines.

            Jusqu’au début de la première semaine, il vous permet de vous désister et d’obtenir un remboursement intégral.
    wait: {at: *first_day}
    waiting:
      en: Until the first week begins, you can withdraw and be refunded in full.
      fr: Jusqu’au début de la première semaine, vous pouvez vous désister et obtenir un remboursement intégral.
    next: begun

  begun:
    title: {en: The camp has begun, fr: Le séjour a commencé}
    status: {en: The camp has begun, fr: Le séjour a commencé}

  no_place:
    title: {en: No place came free, fr: Aucune place libérée}
    status: {en: No place came free, fr: Aucune place ne s’est libérée}
    release: request.stays.week
    ending: refused

  unpaid:
    title: {en: Not paid, fr: Non payé}
    status: {en: Not paid in time, fr: Paiement non reçu à temps}
    release: request.stays.week
    ending: refused

  refund:
    title: {en: Refund, fr: Remboursement}
    refund: pay

mails:
  payment_request:
    body:
      en: Your children have their places. Pay online, or at the town hall’s counter, to confirm them.
      fr: Vos enfants ont leurs places. Pour les confirmer, payez en ligne ou au guichet de la mairie.

# Scenarios start on Monday 4 January 2027, unless they give another day.
scenarios:
  - name: A family pays for three stays at its band’s fee
    moves:
      - start: &family
          parent: Parent
          email: parent@example.org
          income: 600
          stays: [{child: Lou, week: forest}, {child: Lou, week: circus}, {child: Sam, week: forest}]
      - expect: {parked: pay, holds: [weeks.forest, weeks.circus, weeks.forest], answers: {pay.amount: 97.50}}
      - finish: pay
      - expect: {ending: granted, status: "Enrolled, number 2027-001"}
  - name: The case ends on the first day of the first week
    now: &june 2027-06-21 09:00
    moves:
      - start: *family
      - finish: pay
      - wait: 2w
      - expect: {state: completed, status: The camp has begun}
  - name: Next year’s form has the family and its children, but no week and no fee
    moves:
      - start: *family
      - expect: {reused: [parent, email, stays.child]}
  - name: Without a quotient the highest fee applies
    moves:
      - start: &one {parent: Parent, email: parent@example.org, stays: [{child: Lou, week: forest}]}
      - expect: {answers: {pay.amount: 85}}
  - name: A family waits, moves up, pays, then withdraws and is refunded
    moves:
      - fill: weeks.forest
      - start: *one
      - expect: {parked: seated, awaits: weeks.forest}
      - free: weeks.forest
      - finish: pay
      - cancel: true
      - expect: {holds: [], answers: {refund.amount: 85}}
  - name: Withdrawing before paying refunds nothing
    moves:
      - start: *family
      - cancel: true
      - expect: {holds: [], answers: {refund.amount: 0}}
  - name: Places that are not paid for go back after a week
    moves:
      - start: *family
      - wait: 7d
      - expect: {ending: refused, holds: []}
  - name: A family that still waits on the first day gives back its other places
    now: *june
    moves:
      - fill: weeks.circus
      - start: *family
      - wait: 2w
      - expect: {status: No place came free, holds: [], awaits: []}
