{{/* What values.schema.json cannot say, or could not explain. All problems are reported at once. */}}
{{- define "serac.check" -}}
{{- $problems := list -}}
{{- with .Values -}}

{{- if not .image.repository -}}
  {{- $problems = append $problems "Set image.repository to where you pushed the image that docker/Dockerfile builds." -}}
{{- end -}}
{{- if eq (empty .database.url) (empty .database.existingSecret.name) -}}
  {{- $problems = append $problems "Set either database.url (postgresql://USER:PASSWORD@HOST/DATABASE) or database.existingSecret.name." -}}
{{- end -}}

{{- range $name, $shortest := dict "secretKey" 32 "adminToken" 16 -}}
  {{- $secret := get $.Values $name -}}
  {{- if and $secret.value $secret.existingSecret.name -}}
    {{- $problems = append $problems (printf "Set %s.value or %s.existingSecret.name, not both." $name $name) -}}
  {{- else if and $secret.value (lt (len $secret.value) $shortest) -}}
    {{- $problems = append $problems (printf "Give %s.value at least %d characters, or leave it empty to have one generated." $name $shortest) -}}
  {{- end -}}
{{- end -}}

{{- $owners := dict
  "database_url" "database" "database_url_file" "database" "secret_key" "secretKey" "secret_key_file" "secretKey"
  "admin_token" "adminToken" "admin_token_file" "adminToken" "listen" "listen" "health_listen" "listen"
  "tls_certificate_file" "tls" "tls_key_file" "tls" "setup_file" "setup" -}}
{{- range $setting, $value := $owners -}}
  {{- if hasKey $.Values.settings $setting -}}
    {{- $problems = append $problems (printf "Set the chart's value `%s` in place of settings.%s." $value $setting) -}}
  {{- end -}}
{{- end -}}

{{- if and .compactor.enabled (not .compactor.image.repository) -}}
  {{- $problems = append $problems "Set compactor.image.repository to where you pushed the image that docker/compactor/Dockerfile builds." -}}
{{- end -}}
{{- if and .compactor.enabled (not .compactor.credentialSecret.name) -}}
  {{- $problems = append $problems "Set compactor.credentialSecret.name to a Secret that holds CLIENT-ID:CLIENT-SECRET." -}}
{{- end -}}
{{- if and .compactor.enabled (or .tls.existingSecret .settings.public_url) (not .compactor.url) -}}
  {{- $problems = append $problems "Set compactor.url to the address at which engines reach Serac." -}}
{{- end -}}

{{- if and .ingress.enabled (not .ingress.host) -}}
  {{- $problems = append $problems "Set ingress.host." -}}
{{- end -}}
{{- if and .ingress.enabled (ne .ingress.path "/") (not .settings.public_url) -}}
  {{- $problems = append $problems "Set settings.public_url, so that Serac serves below ingress.path." -}}
{{- end -}}
{{- if and .autoscaling.enabled (not (dig "requests" "cpu" "" (.resources | default dict))) -}}
  {{- $problems = append $problems "Set resources.requests.cpu, which the autoscaler's target is a share of." -}}
{{- end -}}
{{- if and .prometheusRule.enabled (not .serviceMonitor.enabled) -}}
  {{- $problems = append $problems "Set serviceMonitor.enabled: the alerts read what it scrapes." -}}
{{- end -}}
{{- if and .kubernetesIssuer.enabled .kubernetesIssuer.createRbac (eq (include "serac.serviceAccount" $) "default") -}}
  {{- $problems = append $problems "Set serviceAccount.name or serviceAccount.create, so that the namespace's default account gains no cluster role." -}}
{{- end -}}

{{- end -}}
{{- if $problems }}{{ fail (printf "\n- %s" (join "\n- " $problems)) }}{{ end -}}
{{- end -}}
