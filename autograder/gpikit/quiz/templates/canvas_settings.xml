<?xml version="1.0" encoding="UTF-8"?>
{# It arrives unpublished, and shows no answers, since some students may sit it later.
   Its column counts for nothing, since the kit adds the quiz to the homework's total. #}
<quiz identifier="{{ id }}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">
  <title>{{ title }}</title>
  <description>Your answers and the comments on them stay hidden until your instructor releases them.</description>
  <quiz_type>assignment</quiz_type>
  <points_possible>{{ out_of * banks|length }}</points_possible>
  <allowed_attempts>1</allowed_attempts>
  <shuffle_answers>false</shuffle_answers>
  <hide_results>always</hide_results>
  <show_correct_answers>false</show_correct_answers>
  <available>false</available>
  <assignment identifier="{{ id }}_assignment">
    <title>{{ title }}</title>
    <workflow_state>unpublished</workflow_state>
    <quiz_identifierref>{{ id }}</quiz_identifierref>
    <points_possible>{{ out_of * banks|length }}</points_possible>
    <omit_from_final_grade>true</omit_from_final_grade>
    <grading_type>points</grading_type>
    <submission_types>online_quiz</submission_types>
  </assignment>
</quiz>
