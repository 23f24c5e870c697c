# `make rules` wraps deploy/alerts.yml as a PrometheusRule. The result is committed, because
# kustomize cannot include a file that is not a Kubernetes object.

RULES ?= deploy/operator/rules.yaml

.PHONY: rules
rules:
	{ printf '%s\n' '# Do not edit: `make rules` writes this from ../alerts.yml.' \
		'apiVersion: monitoring.coreos.com/v1' 'kind: PrometheusRule' \
		'metadata: {name: whystw, namespace: whystw}' 'spec:' && \
		sed '/^ *#/d; s/^./  &/' deploy/alerts.yml; } >$(RULES)
