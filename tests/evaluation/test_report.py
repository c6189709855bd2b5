from dcftrack.app.evaluation.report import save_report


def test_report_averages_auc_over_starts_and_pools_state_metrics(tmp_path, score_frames):
    hit = (1, "tracked")  # An IoU of 1 exceeds 20 of the 21 thresholds.
    scores_by_clip = {
        "short": [score_frames(hit), score_frames((0, "lost"))],
        "long": [
            score_frames(hit, hit, *[(0, "tracked")] * 2),
            score_frames(hit, hit, hit, (1, "uncertain")),
        ],
    }
    save_report(tmp_path, {"kcf": scores_by_clip})
    metric_columns = (
        "frames,auc,success_50,precision_20,fps,"
        "starts,auc_min,auc_max,missed,undetected,false_warning,false_loss,absent_recall"
    )
    assert (tmp_path / "scores.csv").read_text().splitlines() == [
        f"tracker,clip,{metric_columns}",
        "kcf,long,4,71.43,75.00,75.00,10.0,2,47.62,95.24,25.00,100.00,16.67,0.00,",
        "kcf,short,1,47.62,50.00,50.00,10.0,2,0.00,95.24,50.00,0.00,0.00,0.00,",
    ]
    assert (tmp_path / "summary.csv").read_text().splitlines() == [
        f"tracker,clips,{metric_columns}",
        "kcf,2,5,59.52,62.50,62.50,10.0,2,47.62,71.43,30.00,66.67,14.29,0.00,",
    ]
