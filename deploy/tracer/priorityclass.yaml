apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: whystw
description: Stays on a node in trouble longer than ordinary pods, but evicts none to get there.
value: 1000000
preemptionPolicy: Never
