<?xml version="1.0" encoding="UTF-8"?>
<quiz>
{% for bank in banks %}
  <question type="category">
    <category><text>$course$/top/{{ category }}/{{ bank[0].exercise.topic }}</text></category>
  </question>
{% for entry in bank %}
{% set exercise = entry.exercise %}
  <question type="{{ 'multichoice' if exercise.choices else 'numerical' }}">
    <name><text>{{ exercise.title|truncate(200) }} {{ "%02d"|format(loop.index) }}</text></name>
    <questiontext format="html"><text>{{ as_html(exercise.text, exercise.pictures) }}{{ "" if exercise.choices else how_to_type }}</text></questiontext>
    <generalfeedback format="html"><text>{{ as_html(exercise.working, exercise.pictures) }}</text></generalfeedback>
    <defaultgrade>{{ out_of }}</defaultgrade>
{% if exercise.choices %}
    <single>true</single>
    <shuffleanswers>false</shuffleanswers>
    <answernumbering>abc</answernumbering>
{% for response in responses(exercise, exercise.choices) %}
    <answer fraction="{{ response.percent }}" format="html">
      <text>{{ as_html(response.value, exercise.pictures) }}</text>
      <feedback format="html"><text>{{ response.feedback }}</text></feedback>
    </answer>
{% endfor %}
{% else %}
{% for response in responses(exercise) %}
    <answer fraction="{{ response.percent }}">
      <text>{{ response.typed }}</text>
      <feedback format="html"><text>{{ response.feedback }}</text></feedback>
      <tolerance>{{ tolerance }}</tolerance>
    </answer>
{% endfor %}
{% endif %}
  </question>
{% endfor %}
{% endfor %}
</quiz>
