"""The interface that every model has, and the models that come with crcdash."""
