# An appointment at one of two desks, with a calendar file and a reminder. It can be moved or cancelled online.
# It needs the calendar "town_hall" (docs/appointments.md), and the role "clerk". Give that role the right "operate"
# on this workflow, so that it has the day's list and can move appointments (docs/staff-accounts.md).
format: 1
key: appointment
title: {en: Passport or identity card appointment, fr: Rendez-vous passeport ou carte d’identité}
description:
  en: Choose a time at the town hall. You can move or cancel it online.
  fr: Choisissez un horaire à la mairie. Vous pourrez le déplacer ou l’annuler en ligne.
start: request
applicant: request.email
subject: "{{ request.name }} – {{ request.purpose }}"

calendars:
  town_hall:
    sample:
      slot: 30m
      least_notice: 2h
      most_notice: 30d
      desks:
        main:
          label: {en: Town hall, fr: Hôtel de ville}
          location: 1 place de la République
          hours:
            monday: &full_day 09:00-12:00, 14:00-17:00
            tuesday: *full_day
            wednesday: *full_day
            thursday: *full_day
            friday: 09:00-12:00
        annexe:
          label: {en: Station annexe, fr: Annexe de la gare}
          location: 12 avenue de la Gare
          hours: {tuesday: 16:00-19:00, thursday: 16:00-19:00, saturday: 09:00-12:00}
      closed:
        - {from: 2027-01-14, desk: annexe, reason: Formation}

steps:
  request:
    title: {en: Your appointment, fr: Votre rendez-vous}
    form:
      - name: purpose
        type: choice
        label: {en: "What do you need?", fr: "Quel est l’objet de votre visite ?"}
        options:
          passport: {en: Passport, fr: Passeport}
          identity_card: {en: Identity card, fr: Carte d’identité}
          collection: {en: Collecting a document, fr: Retrait d’un titre}
      - name: slot
        type: appointment
        calendar: town_hall
        reminder: 1d
        when_cancelled: withdraw
        label: {en: Day and time, fr: Jour et heure}
      - {name: name, autocomplete: name, label: {en: Full name, fr: Prénom et nom}}
      - {name: email, type: email, label: {en: Email address, fr: Adresse électronique}}
      - name: phone
        type: phone
        required: false
        label: {en: Phone number, fr: Numéro de téléphone}
        hint: {en: We call only if something changes., fr: Nous n’appelons qu’en cas d’imprévu.}
    next: booked

  # The wait follows the appointment when it is moved. If its desk closes, there are 14 days more to choose another.
  booked:
    title: {en: Until the appointment, fr: En attendant le rendez-vous}
    status: {en: Request recorded, fr: Demande enregistrée}
    wait: {at: "add_minutes(request.slot.start, 14 * 24 * 60) if request.slot.cancelled else request.slot.start"}
    waiting:
      en: Bring a recent photograph, a proof of address and your old document.
      fr: Apportez une photo récente, un justificatif de domicile et votre ancien titre.
    next:
      - {to: not_rebooked, when: request.slot.cancelled}
      - {to: visit, else: true}

  visit:
    title: {en: Attendance, fr: Présence au rendez-vous}
    assign: {role: clerk}
    show: [request]
    outcomes:
      came: {en: Came, fr: Rendez-vous honoré}
      missed: {en: Did not come, fr: Absence}
    next:
      - {to: kept, when: visit.outcome == "came"}
      - {to: missed, else: true}

  kept:
    title: {en: Appointment kept, fr: Rendez-vous honoré}
    status: {en: Appointment kept, fr: Rendez-vous honoré}

  missed:
    title: {en: Appointment missed, fr: Rendez-vous manqué}
    status: {en: Appointment missed, fr: Rendez-vous manqué}
    ending: refused

  not_rebooked:
    title: {en: No other time was chosen, fr: Aucun autre horaire choisi}
    status: {en: No other time was chosen, fr: Aucun autre horaire n’a été choisi}
    ending: refused

# Scenarios start on Monday 4 January 2027, at 09:00.
scenarios:
  - name: Someone books the first free time, and comes
    moves:
      - start: &first {purpose: passport, slot: first, name: Resident, email: resident@example.org}
      - expect: {parked: booked, holds: town_hall, answers: {request.slot.time: "11:00", request.slot.desk: main}}
      - wait: 2h
      - answer: visit
        outcome: came
      - expect: {status: Appointment kept}
  - name: The case waits for an appointment that is moved
    moves:
      - start: *first
      - move_appointment: request.slot
        with: {to: 2027-01-09T09:30/annexe}
      - wait: 5d
      - expect: {parked: booked, holds: town_hall}
      - wait: 30m
      - answer: visit
        outcome: missed
      - expect: {ending: refused}
  - name: Cancelling frees the slot and withdraws the request
    moves:
      - start: *first
      - cancel_appointment: request.slot
      - expect: {state: cancelled, holds: []}
  - name: With no slot left the form is refused, until someone cancels
    moves:
      - fill: town_hall
      - start: *first
        full: true
      - free: town_hall
      - start: *first
      - expect: {holds: town_hall}
  - name: A move that finds no slot keeps the old one
    moves:
      - start: *first
      - fill: town_hall
      - move_appointment: request.slot
        full: true
      - expect: {holds: town_hall, answers: {request.slot.time: "11:00"}}
  - name: The desk closes, and another time is chosen the day after
    moves:
      - start: *first
      - call_off: request.slot
      - wait: 1d
      - expect: {parked: booked, holds: []}
      - move_appointment: request.slot
      - wait: 2h
      - expect: {parked: visit, holds: town_hall}
  - name: The desk closes, and no other time is chosen
    moves:
      - start: *first
      - call_off: request.slot
      - wait: 15d
      - expect: {status: No other time was chosen}
