import pytest

from autocodabench.codabench.directions import is_timing

RUN_TIMES = """
    time Duration runtime inferenceTime Time(s) set1_time time2 seconds_per_image test_time test_time_ms real_time
    real_time_factor time_step_ms time_to_solution time_to_90_accuracy time_score time_cost runtime_speedup
    time_series_inference_time bleu_inference_time_ms accuracy_per_second inference_time_std_error
"""
METRICS = """
    time_series_mae TimeSeriesScore survival_time_rmse survival_time time_to_event_c_index trip_duration_rmsle
    arrival_time_error mae_seconds runtime_mae test_time_accuracy real_time_AP50 second_task_score accuracy
"""


@pytest.mark.parametrize("name", RUN_TIMES.split())
def test_a_run_time_is_a_timing(name):
    assert is_timing(name)


@pytest.mark.parametrize("name", METRICS.split())
def test_a_metric_is_no_timing_whatever_it_is_about(name):
    assert not is_timing(name)
