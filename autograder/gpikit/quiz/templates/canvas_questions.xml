<?xml version="1.0" encoding="UTF-8"?>
{% macro field(label, entry) %}<qtimetadatafield><fieldlabel>{{ label }}</fieldlabel><fieldentry>{{ entry }}</fieldentry></qtimetadatafield>{% endmacro %}
{% macro material(markup) %}<material><mattext texttype="text/html">{{ markup }}</mattext></material>{% endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
  <assessment ident="{{ id }}" title="{{ title }}">
    <qtimetadata>{{ field("cc_maxattempts", 1) }}</qtimetadata>
    <section ident="root_section">
{% for bank in banks %}
{% set group = id ~ "_" ~ loop.index %}
      <section ident="{{ group }}" title="{{ bank[0].exercise.title }}">
        <selection_ordering>
          <selection>
            <selection_number>1</selection_number>
            <selection_extension><points_per_item>{{ out_of }}</points_per_item></selection_extension>
          </selection>
        </selection_ordering>
{% for entry in bank %}
{% set exercise, item = entry.exercise, group ~ "_" ~ loop.index %}
{% set options = responses(exercise, entry.options) if entry.options else [] %}
        <item ident="{{ item }}" title="{{ exercise.title }} {{ "%02d"|format(loop.index) }}">
          <itemmetadata>
            <qtimetadata>
              {{ field("question_type", "multiple_choice_question" if options else "numerical_question") }}
              {{ field("points_possible", out_of) }}
            </qtimetadata>
          </itemmetadata>
          <presentation>
            {{ material(as_html(exercise.text, exercise.pictures) + ("" if options else how_to_type)) }}
{% if options %}
            <response_lid ident="response1" rcardinality="Single">
              <render_choice>
{% for option in options %}
                <response_label ident="{{ item }}_{{ loop.index }}">{{ material(as_html(option.value, exercise.pictures)) }}</response_label>
{% endfor %}
              </render_choice>
            </response_lid>
{% else %}
            <response_str ident="response1" rcardinality="Single">
              <render_fib fibtype="Decimal"><response_label ident="answer1"/></render_fib>
            </response_str>
{% endif %}
          </presentation>
          <resprocessing>
            <outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal"/></outcomes>
            <respcondition continue="Yes">
              <conditionvar><other/></conditionvar>
              <displayfeedback feedbacktype="Response" linkrefid="general_fb"/>
            </respcondition>
{% for option in options %}
{% if option.feedback %}
            <respcondition continue="Yes">
              <conditionvar><varequal respident="response1">{{ item }}_{{ loop.index }}</varequal></conditionvar>
              <displayfeedback feedbacktype="Response" linkrefid="{{ item }}_{{ loop.index }}_fb"/>
            </respcondition>
{% endif %}
{% endfor %}
            <respcondition continue="No">
              <conditionvar>
{% if options %}
                <varequal respident="response1">{{ item }}_{{ entry.options.index(exercise.right) + 1 }}</varequal>
{% else %}
                <vargte respident="response1">{{ "%.2f"|format(exercise.right - tolerance) }}</vargte>
                <varlte respident="response1">{{ "%.2f"|format(exercise.right + tolerance) }}</varlte>
{% endif %}
              </conditionvar>
              <setvar action="Set" varname="SCORE">100</setvar>
            </respcondition>
          </resprocessing>
          <itemfeedback ident="general_fb"><flow_mat>{{ material(review(entry)) }}</flow_mat></itemfeedback>
{% for option in options %}
{% if option.feedback %}
          <itemfeedback ident="{{ item }}_{{ loop.index }}_fb"><flow_mat>{{ material(option.feedback) }}</flow_mat></itemfeedback>
{% endif %}
{% endfor %}
        </item>
{% endfor %}
      </section>
{% endfor %}
    </section>
  </assessment>
</questestinterop>
