<?xml version="1.0" encoding="utf-8"?>
{% set history = contents.history %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>Confirmed changes in {{ titles[history.project] }}'s benchmarks</title>
  <id>urn:pytensor-bench:{{ history.project }}:{{ history.kind }}</id>
  <link href="{{ contents.address.rstrip('/') ~ '/' if contents.address }}overview.html"/>
  <updated>{{ published }}</updated>
  <author><name>pytensor-bench</name></author>
{% for entry in entries %}
  {% set group = entry.group %}
  {% set worst = group.findings[0] %}
  <entry>
    <id>urn:pytensor-bench:change:{{ group.before }}:{{ group.after }}</id>
    <title>{{ history.label(group.before) }} to {{ history.label(group.after) }}: {{ worst.series }} is {{ worst.verdict }} {{ change(worst.ratio) }}</title>
    <link href="{{ entry.link }}"/>
    <updated>{{ entry.found }}</updated>
    <summary type="text">{{ history.subject(group.after) }}
  {% if worst.kind == "era" %}
The dependencies changed, and no commit is blamed.
  {% elif group.findings | selectattr("across_eras") | first is defined %}
The dependencies changed here too, so the cause may be either.
  {% endif %}
  {% for finding in group.findings %}
{{ finding.verdict }}: {{ finding.series }} {{ change(finding.ratio, finding.interval) or finding.reason or "" }}
    {% for lead in finding.leads[:1] %}
  {{ lead }}
    {% endfor %}
  {% endfor %}
    </summary>
  </entry>
{% endfor %}
</feed>
