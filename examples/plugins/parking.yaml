# Needs the plugin parking.py, beside this file.
format: 1
key: parking
title: {en: Resident’s parking permit, fr: Carte de stationnement résident}
start: request
applicant: request.email
steps:
  request:
    form:
      - {name: email, type: email, label: {en: Your email, fr: Votre courriel}}
      - {name: plate, type: plate, label: {en: Number plate, fr: Plaque d’immatriculation}}
      - {name: months, type: integer, min: 1, max: 12, label: {en: Number of months, fr: Nombre de mois}}
      - {name: electric, type: boolean, label: {en: "Is it electric?", fr: "Le véhicule est-il électrique ?"}}
    next: fee
  fee: {call: parking_fee, next: issued}
  issued:
    status: {en: "Issued: €{{ fee.amount }} to pay", fr: "Délivrée : {{ fee.amount }} € à régler"}
