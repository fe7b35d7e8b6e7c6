"""Immutable, validated descriptions of learners, teachers, inputs and schedules."""
