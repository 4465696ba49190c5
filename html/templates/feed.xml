<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>Confirmed changes in {{ project }}'s benchmarks</title>
  <id>urn:pytensor-bench:{{ history.project }}:{{ history.kind }}</id>
  <link href="overview.html"/>
  <updated>{{ published }}</updated>
  <author><name>pytensor-bench</name></author>
{% for group in newest %}
  {% set worst = group.findings[0] %}
  <entry>
    <id>urn:pytensor-bench:change:{{ group.before }}:{{ group.after }}</id>
    <title>{{ history.label(group.before) }} to {{ history.label(group.after) }}: {{ worst.series }} is {{ worst.verdict }} {{ change(worst.ratio) }}</title>
    <link href="changes.html#change-{{ group.before[:12] }}-{{ group.after[:12] }}"/>
    <updated>{{ date_of(group.after).isoformat() }}</updated>
    <summary type="text">{{ history.subject(group.after) }}
  {% for finding in group.findings %}
{{ finding.verdict }}: {{ finding.series }} {{ change(finding.ratio, finding.interval) }}
  {% endfor %}
    </summary>
  </entry>
{% endfor %}
</feed>
