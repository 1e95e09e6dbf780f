def perform_eval(run):
    return {'Long enough': len(str(run['outputs'])) > 20}
